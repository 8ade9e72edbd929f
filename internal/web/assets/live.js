// Keeps the element marked data-live up to date, and shows the whole new page once that has no such mark.
const period = 2000;
const patience = 8000;
// A form's mark differs at each loading, and is no change.
const content = (live) => live?.outerHTML.replace(/name="form" value="\w+"/g, "");
const newsOf = (page) => page.querySelector("[data-news]")?.dataset.news;
let shown = content(document.querySelector("[data-live]"));

// A refused form comes back at the address of its action, which is no page to load again.
const refusal = document.querySelector("#refusal");
if (refusal) history.replaceState(null, "", refusal.dataset.address);

async function refresh(limit) {
  const response = await fetch(location.href, { headers: { "X-Refresh": "true" }, signal: AbortSignal.timeout(limit) });
  if (response.status === 429 || response.status >= 500) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("[data-live]");
  document.title = page.title;
  if (newsOf(page) && newsOf(page) !== newsOf(document)) document.querySelector("#news").textContent = newsOf(page);
  if (!fresh) {
    shown = undefined;
    swap(document.querySelector("main"), page.querySelector("main"));
  } else if (content(fresh) !== shown) {
    shown = content(fresh);
    swap(document.querySelector("[data-live]"), fresh);
  }
}

// swap keeps the reader's place: the focus, what is typed, what is unfolded, and how far tables are scrolled.
function swap(old, fresh) {
  // A form stays as it is, since only the element itself keeps a chosen file and what can be undone.
  const focused = document.activeElement;
  const states = new Map(places(old).map(([name, e]) => [name, { open: e.open, left: e.scrollLeft, focused: e === focused }]));
  const [forms, hadFocus] = [[...old.querySelectorAll("form[id]")], old.contains(focused)];
  old.replaceWith(fresh);
  for (const form of forms) fresh.querySelector(`form#${CSS.escape(form.id)}`)?.replaceWith(form);
  let focus = focused.isConnected ? focused : document.querySelector("main");
  for (const [name, e] of places(fresh)) {
    const state = states.get(name);
    if (state) Object.assign(e, { open: state.open, scrollLeft: state.left });
    if (state?.focused) focus = e;
  }
  if (hadFocus) focus.focus({ preventScroll: true });
}

// places names what a reader can be at, in a way that outlasts a new row or card above it.
function places(root) {
  const seen = new Map();
  return [...root.querySelectorAll("a, summary, details, [tabindex]")].map((e) => {
    const name = `${e.tagName} ${e.id || e.getAttribute("href") || e.className}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return [`${name} ${seen.get(name)}`, e];
  });
}

function noteContact(last) {
  const text = last ? `No contact with the grader since ${last.toISOString().slice(11, 19)} UTC, so this page may be out of date.` : "";
  const notice = document.querySelector("#contact");
  if (notice.textContent !== text) notice.textContent = text;
  document.body.classList.toggle("stale", Boolean(last));
}

(async () => {
  let contact = new Date();
  for (let took = 0; shown; ) {
    // A page that is slow to make, such as a large re-score's, is asked for less often.
    await new Promise((resume) => setTimeout(resume, Math.max(period, 5 * took)));
    if (document.hidden) continue;
    const started = performance.now();
    try {
      await refresh(patience + 5 * took);
      [contact, took] = [new Date(), performance.now() - started];
      noteContact();
    } catch {
      noteContact(contact);
    }
  }
})();
