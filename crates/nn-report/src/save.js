for (const figure of document.querySelectorAll("figure")) {
  const image = new XMLSerializer().serializeToString(figure.querySelector("svg"));
  const link = document.createElement("a");
  link.className = "save";
  link.textContent = "Save as SVG";
  link.download = figure.id + ".svg";
  link.href = URL.createObjectURL(new Blob([image], { type: "image/svg+xml" }));
  figure.querySelector("figcaption").prepend(link);
}
