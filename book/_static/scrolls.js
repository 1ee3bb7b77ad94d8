// Mark each table that is wider than its box, now and whenever the box changes size.
addEventListener("DOMContentLoaded", () => {
  const observer = new ResizeObserver((changes) => {
    for (const { target: box } of changes) {
      box.classList.toggle("scrolls", box.scrollWidth > box.clientWidth + 1);
    }
  });
  const boxes = ".cell_output .output.text_html, .pst-scrollable-table-container";
  document.querySelectorAll(boxes).forEach((box) => observer.observe(box));
});
