// Mark each table or formula that is wider than its box, now and whenever the box changes size.
addEventListener("load", async () => {
  const observer = new ResizeObserver((changes) => {
    for (const { target: box } of changes) {
      box.classList.toggle("scrolls", box.scrollWidth > box.clientWidth + 1);
    }
  });
  const watch = (boxes) => document.querySelectorAll(boxes).forEach((box) => observer.observe(box));
  watch(".cell_output .output.text_html, .pst-scrollable-table-container, .aligned pre");
  await window.MathJax?.startup?.promise;
  watch("div.math mjx-container");
});
