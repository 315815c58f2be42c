// A click on a heading sorts by its column: numbers largest first, text in order, and then reversed.
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const body = heading.closest("table").tBodies[0];
    const isNumeric = heading.classList.contains("number");
    const current = heading.getAttribute("aria-sort");
    const ascending = current ? current === "descending" : !isNumeric;
    const compare = (upper, lower) => {
      const [a, b] = [upper.cells[heading.cellIndex], lower.cells[heading.cellIndex]];
      const order = isNumeric ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
      return ascending ? order : -order;
    };
    body.append(...[...body.rows].sort(compare));
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  });
}
