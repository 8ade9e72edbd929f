// The answer to a form is the only place that has the new secrets. A second click would drop that answer.
document.addEventListener("submit", (event) => {
  if (!("once" in event.target.dataset)) return;
  const button = event.target.querySelector("button");
  if (button.ariaDisabled) event.preventDefault();
  button.ariaDisabled = true;
});

// Reloading must not send the form again.
if (location.pathname !== "/admin/tokens") history.replaceState(null, "", "/admin/tokens");

// A browser may keep the page for its Back button.
addEventListener("pagehide", () => {
  document.querySelector("#secrets")?.remove();
  for (const button of document.querySelectorAll("[data-once] button")) button.ariaDisabled = null;
});
