# Times R's kohonen package.
#   online TABLE INIT SIDE EPOCHS   prints the seconds of training
#   xyf TABLE SIDE                  prints the seconds and the accuracy of five-fold cross-validation
suppressMessages(library(kohonen))
arguments <- commandArgs(trailingOnly = TRUE)
read_matrix <- function(path) as.matrix(read.csv(path, colClasses = "numeric"))
seconds <- function(work) system.time(work)[["elapsed"]]
table <- read_matrix(arguments[2])
set.seed(0)

if (arguments[1] == "online") {
  init <- read_matrix(arguments[3])
  side <- as.integer(arguments[4])
  grid <- somgrid(side, side, "rectangular", neighbourhood.fct = "gaussian")
  # Without keep.data it does not map the rows after training, which our time leaves out too.
  cat(seconds(som(table, grid, rlen = as.integer(arguments[5]), radius = c(side / 4, 0.5),
                  init = init, mode = "online", keep.data = FALSE)))
} else {
  side <- as.integer(arguments[3])
  inputs <- table[, -ncol(table)]
  labels <- factor(table[, ncol(table)])
  fold <- sample(rep_len(1:5, nrow(table)))
  right <- 0
  spent <- seconds(for (held in 1:5) {
    model <- xyf(inputs[fold != held, ], labels[fold != held], somgrid(side, side, "hexagonal"))
    guess <- predict(model, inputs[fold == held, ], whatmap = 1)$predictions[[2]]
    right <- right + sum(as.character(guess) == as.character(labels[fold == held]), na.rm = TRUE)
  })
  cat(spent, right / nrow(table))
}
