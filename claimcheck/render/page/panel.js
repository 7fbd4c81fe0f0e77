
// Opens a number's panel. The focus stays on the number, and the history gains no entry.
document.documentElement.classList.add("live");
let chosen = null;
const panelOf = (number) => document.getElementById(number.getAttribute("aria-controls"));

function choose(number) {
  if (chosen) {
    chosen.setAttribute("aria-expanded", "false");
    panelOf(chosen).classList.remove("open");
    document.body.append(panelOf(chosen));
  }
  chosen = number;
  document.documentElement.classList.toggle("has-panel", Boolean(number));
  if (!number) return;
  const panel = panelOf(number);
  number.setAttribute("aria-expanded", "true");
  number.after(panel); // so that Tab goes into it, and from there to the next number
  panel.classList.add("open");
  number.focus({ preventScroll: true });
  const { top, bottom } = number.getBoundingClientRect();
  const before = scrollY;
  number.scrollIntoView({ block: "start", inline: "nearest" });
  if (top >= 0 && bottom + 30 <= panel.getBoundingClientRect().top) scrollTo(scrollX, before);
  reveal(number);
}

function close() {
  const number = chosen;
  const hasFocus = panelOf(number).contains(document.activeElement) || document.activeElement === document.body;
  choose(null);
  if (hasFocus) number.focus({ preventScroll: true });
  history.replaceState(null, "", location.href.split("#")[0]);
}

function follow() {
  const target = document.querySelector(":target");
  choose(target?.matches(".number") ? target : null);
  const gone = document.getElementById("gone");
  gone.hidden = Boolean(target) || ["", "#closed"].includes(location.hash);
  if (!gone.hidden) scrollTo(0, 0);
}

// A row's name stays at the left, so a cell must be scrolled clear of it.
function reveal(number) {
  const [cell, frame] = [number.closest("td, th"), number.closest(".scroll")];
  const name = cell?.parentElement.firstElementChild;
  if (!frame || cell === name) return;
  const { left, right } = number.getBoundingClientRect();
  frame.scrollLeft += Math.max(0, right + 8 - frame.getBoundingClientRect().right);
  if (left < name.getBoundingClientRect().right + 8) frame.scrollLeft += left - name.getBoundingClientRect().right - 8;
}

addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link === chosen || link.matches(".close")) {
    event.preventDefault();
    close();
  } else if (link.matches(".number")) {
    event.preventDefault();
    choose(link);
    history.replaceState(null, "", link.href);
  }
});
addEventListener("keydown", (event) => event.key === "Escape" && chosen && close());
addEventListener("focusin", ({ target }) => target.matches(".number") && (reveal(target), requestAnimationFrame(() => reveal(target))));
addEventListener("hashchange", follow);
addEventListener("load", follow);
for (const number of all(".number")) number.setAttribute("aria-expanded", "false");
