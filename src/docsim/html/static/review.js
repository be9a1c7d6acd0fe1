// Marks the doubtful pairs of a dedupe report, remembers the marks, and saves them as the file that --decisions reads.
"use strict";
addEventListener("DOMContentLoaded", () => {
  const pairs = [...document.querySelectorAll(".pair")];
  if (!pairs.length) return;
  const markOf = (pair) => pair.querySelector(":checked").value;
  const show = (pair, mark) => (pair.querySelector(`[value="${mark}"]`).checked = true);
  // A decision that the report was made with is part of the name, so a newer file wins over an older mark.
  const nameOf = (pair) => `docsim:${pair.dataset.key}:${pair.dataset.decided}`;

  function withStorage(use) {
    try {
      use(localStorage);
    } catch {
      document.getElementById("unkept").hidden = false;
    }
  }

  function count() {
    const marked = pairs.filter(markOf).length;
    document.getElementById("progress").textContent = `${marked} of ${pairs.length} marked`;
  }

  function restore() {
    withStorage((storage) => {
      for (const pair of pairs) {
        const mark = storage.getItem(nameOf(pair));
        if (["yes", "no", ""].includes(mark)) show(pair, mark);
      }
    });
    count();
  }

  function remember(pair) {
    withStorage((storage) => storage.setItem(nameOf(pair), markOf(pair)));
    count();
  }

  function go(at) {
    const pair = pairs[Math.max(0, Math.min(at, pairs.length - 1))];
    pair.focus({ preventScroll: true });
    pair.scrollIntoView();
  }

  // As in docsim's own CSV, an apostrophe keeps a spreadsheet from taking text for a formula.
  const cell = (text) => `"${text.replace(/^'*[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;

  function save() {
    const rows = pairs.map((pair) => [markOf(pair), ...JSON.parse(pair.dataset.cells)].map(cell).join(","));
    const text = ["\ufeffdecision,id,other_id,title,other_title", ...rows, ""].join("\r\n");
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    link.download = "decisions.csv";
    link.click();
  }

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    const at = pairs.indexOf(document.activeElement.closest(".pair"));
    const mark = { y: "yes", n: "no", u: "" }[key];
    if (key === "s") save();
    else if (mark === undefined && key !== "j" && key !== "k") return;
    // No key marks a pair that the reviewer has not been shown.
    else if (at < 0) go(pairs.findIndex((pair) => !markOf(pair)));
    else if (mark === undefined) go(at + (key === "j" ? 1 : -1));
    else {
      show(pairs[at], mark);
      remember(pairs[at]);
      if (mark) go(at + 1);
    }
    event.preventDefault();
  });
  for (const pair of pairs) pair.addEventListener("change", () => remember(pair));
  addEventListener("storage", restore);
  document.getElementById("save").addEventListener("click", save);
  document.querySelector(".toolbar").hidden = false;
  restore();
});
