// All pages share one navigation tree (see _ext/sidebars.py), so each opens its own entry here.
document.addEventListener("DOMContentLoaded", () => {
  for (const link of document.querySelectorAll(".sidebar-tree a")) {
    if (link.pathname !== location.pathname) continue;
    link.parentElement.classList.add("current-page");
    for (let item = link.parentElement; item; item = item.parentElement.closest("li")) {
      item.classList.add("current");
      item.querySelector(":scope > input")?.setAttribute("checked", "");
    }
    link.scrollIntoView({ block: "nearest", behavior: "instant" });
  }
});

// A search quotes each page that it finds, but a browser refuses to fetch pages from the disk.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

// A word such as "cutoff" is in many members' names and option tables. Written pages rank higher.
document.addEventListener("DOMContentLoaded", () => {
  if (typeof Scorer === "undefined") return;
  Scorer.score = ([page, , , kind, score]) =>
    score - (/^(C\+\+|Python attr)/.test(kind) ? 30 : 0) - page.startsWith("reference/");
});
