//! The part of the C file that its user reads: the instructions, the constants and the prototype.

use nn_model::Learner;

use super::source::{Source, comment, double, string};
use crate::plan::Plan;
use crate::text::{Names, quoted, range, with_unit, words};

const INSTRUCTIONS: &str = "\
 * Build this file with the rest of a program, and link with -lm. Elsewhere, define
 * NNBOX_DECLARATIONS_ONLY and #include it as a header. To check a compiler against the answers of
 * the trained model, build it alone with -DNNBOX_SELF_TEST and run it.
 *
 * It is C99, uses no heap and keeps no state, so threads may share it. */
#ifndef NNBOX_DECLARED
#define NNBOX_DECLARED";

const PROTOTYPE: &str = "\
/* What nnbox_predict returns: 0, or the sum of those that hold. */
enum {
    NNBOX_RANGE_EXCEEDED = 1, /* training does not cover an input, so the answer is a guess */
    NNBOX_FILLED = 2, /* an input is missing */
    NNBOX_UNMAPPED = 4 /* a map can place the row nowhere */
};

#ifdef __cplusplus
extern \"C\" {
#endif

/* Reads NNBOX_INPUTS values in the table's own units, with NAN for a missing one, and writes
 * NNBOX_OUTPUTS values. The arrays must not overlap. */
int nnbox_predict(const double *in, double *out);

/* The names of the columns, or of the classes, in UTF-8. */
extern const char *const nnbox_input_names[];
extern const char *const nnbox_output_names[];";

const END: &str = "\
#ifdef __cplusplus
}
#endif
#endif

#if !defined NNBOX_DECLARATIONS_ONLY && !defined NNBOX_DEFINED
#define NNBOX_DEFINED
#include <math.h>

#if defined __FINITE_MATH_ONLY__ && __FINITE_MATH_ONLY__
#error \"build this file without -ffast-math, under which a missing input cannot be told\"
#endif";

/// Writes everything up to the model's own code.
pub(super) fn print(plan: &Plan, source: &mut Source) {
    let (title, precision) = (plan.title(), source.precision);
    source.code(&format!("/* {title}. It computes in {precision}.\n *\n {INSTRUCTIONS}"));
    let (inputs, outputs) = (plan.bounds().len(), plan.outputs.len());
    source.code(&format!("#define NNBOX_INPUTS {inputs}\n#define NNBOX_OUTPUTS {outputs}"));
    constants(plan, source);
    source.code(PROTOTYPE);
    if let Learner::Map { map, .. } = plan.model.learner() {
        let (columns, limit) = (map.grid().columns(), double(map.parts().unusual_above));
        source.code(&format!(
            "/* A unit is row * NNBOX_GRID_COLUMNS + column, all counted from 0. */\n\
             #define NNBOX_GRID_COLUMNS {columns}\n\n\
             /* A complete row that lies farther than this from its unit is unusual. */\n\
             #define NNBOX_UNUSUAL_ABOVE {limit}"
        ));
    }
    let labels = plan.unit_labels();
    let clusters = match plan.model.learner() {
        Learner::Map { map, .. } => map.parts().clusters.as_ref(),
        _ => None,
    };
    if labels.is_some() {
        source.code("/* Each unit's label. */\nextern const char *const nnbox_unit_labels[];");
    }
    if clusters.is_some() {
        source.code("/* Each unit's cluster. */\nextern const long nnbox_unit_clusters[];");
    }
    source.code(END);
    let input_names = plan.inputs().map(|(input, _)| string(&input.name));
    source.array("const char *const nnbox_input_names", input_names);
    source.array("const char *const nnbox_output_names", plan.outputs.iter().map(|n| string(n)));
    if let Some(labels) = labels {
        source.array("const char *const nnbox_unit_labels", labels.into_iter().map(string));
    }
    if let Some(clusters) = clusters {
        source.array("const long nnbox_unit_clusters", clusters.iter().map(usize::to_string));
    }
}

/// The word that stands for `name` in a constant: its position, if it has no ASCII letters.
fn word(name: &str, position: usize) -> String {
    let word = words(name, |letter| letter.is_ascii_alphanumeric()).to_uppercase();
    if word.is_empty() { position.to_string() } else { word }
}

/// Names for the positions in both arrays, and for each input's categories.
fn constants(plan: &Plan, source: &mut Source) {
    let mut names = Names::default();
    let mut list = |heading: &str, entries: Vec<(String, String)>| {
        let claimed: Vec<_> = entries.iter().map(|(name, _)| names.claim(name)).collect();
        let (mut text, prefix) =
            (format!("{}\nenum {{\n", comment(heading)), source.prefixed("NNBOX_"));
        for (at, (name, (_, meaning))) in claimed.iter().zip(&entries).enumerate() {
            text += &format!("    {prefix}{name} = {at}, {}\n", comment(meaning));
        }
        source.verbatim(&(text + "};"));
        claimed
    };
    let inputs = plan.inputs().enumerate().map(|(at, (input, bounds))| {
        let values =
            if plan.categories(at).is_empty() { range(bounds) } else { "a category".into() };
        let meaning = format!("{}: {values}", with_unit(&input.name, input.unit.as_deref()));
        (format!("IN_{}", word(&input.name, at)), meaning)
    });
    let stems = list("Positions in `in`, with the values that training covers.", inputs.collect());
    for (at, (input, _)) in plan.inputs().enumerate() {
        let labels = plan.categories(at).iter().enumerate().map(|(code, label)| {
            (format!("{}_IS_{}", stems[at], word(label, code)), quoted(label))
        });
        if labels.len() > 0 {
            list(&format!("The categories of {}.", quoted(&input.name)), labels.collect());
        }
    }
    let heading = plan.class_column().map_or("Positions in `out`.".to_owned(), |column| {
        format!("Positions in `out`: the probability of each class of {}.", quoted(column))
    });
    let outputs = plan.outputs.iter().enumerate();
    let outputs = outputs.map(|(at, name)| {
        (format!("OUT_{}", word(name, at)), with_unit(name, plan.output_unit(at)))
    });
    list(&heading, outputs.collect());
}
