// Keeps the element marked data-live up to date, and shows the whole new page once that has no such mark.
const period = 2000;
let shown = document.querySelector("[data-live]")?.outerHTML;

async function refresh() {
  const response = await fetch(location.href);
  if (response.status === 429 || response.status >= 500) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("[data-live]");
  const live = document.querySelector("[data-live]");
  document.title = page.title;
  if (!fresh) {
    shown = undefined;
    document.querySelector("main").replaceWith(page.querySelector("main"));
  } else if (fresh.outerHTML !== shown) {
    shown = fresh.outerHTML;
    swap(live, fresh);
  }
}

// swap keeps the reader's place: the focus, what is unfolded, and how far tables are scrolled.
function swap(live, fresh) {
  const kept = (root) => [...root.querySelectorAll("a, summary, details, [tabindex]")];
  const states = kept(live).map((e) => ({ open: e.open, left: e.scrollLeft, focused: e === document.activeElement }));
  live.replaceWith(fresh);
  kept(fresh).slice(0, states.length).forEach((e, i) => {
    e.open = states[i].open;
    e.scrollLeft = states[i].left;
    if (states[i].focused) e.focus({ preventScroll: true });
  });
}

(async () => {
  for (let took = 0; shown; ) {
    // A page that is slow to make, such as a large re-score's, is asked for less often.
    await new Promise((resume) => setTimeout(resume, Math.max(period, 5 * took)));
    const started = performance.now();
    // A failed request is simply made again.
    if (!document.hidden) await refresh().catch(() => {});
    took = performance.now() - started;
  }
})();
