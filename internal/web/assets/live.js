// Keeps the element marked data-live up to date, and shows the whole new page once that has no such mark.
const period = 2000;
const patience = 8000;
let shown = document.querySelector("[data-live]")?.outerHTML;

// A refused form comes back at the address of its action, which is no page to load again.
const refusal = document.querySelector("#refusal");
if (refusal) history.replaceState(null, "", refusal.dataset.address);

async function refresh(limit) {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(limit) });
  if (response.status === 429 || response.status >= 500) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("[data-live]");
  document.title = page.title;
  if (!fresh) {
    shown = undefined;
    swap(document.querySelector("main"), page.querySelector("main"));
  } else if (fresh.outerHTML !== shown) {
    shown = fresh.outerHTML;
    swap(document.querySelector("[data-live]"), fresh);
  }
}

// swap keeps the reader's place: the focus, what is typed, what is unfolded, and how far tables are scrolled.
function swap(old, fresh) {
  // A form stays as it is, since only the element itself keeps a chosen file and what can be undone.
  const focused = document.activeElement;
  const kept = (root) => [...root.querySelectorAll("a, summary, details, [tabindex]")];
  const states = kept(old).map((e) => ({ open: e.open, left: e.scrollLeft, focused: e === focused }));
  const forms = [...old.querySelectorAll("form[id]")];
  old.replaceWith(fresh);
  for (const form of forms) fresh.querySelector(`form#${CSS.escape(form.id)}`)?.replaceWith(form);
  kept(fresh).slice(0, states.length).forEach((e, i) => {
    e.open = states[i].open;
    e.scrollLeft = states[i].left;
    if (states[i].focused) e.focus({ preventScroll: true });
  });
  if (focused.isConnected) focused.focus({ preventScroll: true });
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
