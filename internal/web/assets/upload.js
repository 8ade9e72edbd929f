// Sends the form in the background, to show its progress and to keep the chosen file after a refusal.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.id !== "upload") return;
  event.preventDefault();
  const bar = form.querySelector("progress");
  if (!bar.hidden) return;
  const show = (sending, problem = "") => {
    bar.hidden = !sending;
    form.querySelector(".problem").textContent = problem;
    for (const button of form.querySelectorAll("button")) button.ariaDisabled = sending || null;
  };
  if (form.archive.files[0].size > form.dataset.most) return show(false, `The file is too large. An entry may have up to ${form.dataset.limits}.`);

  const request = new XMLHttpRequest();
  request.open("POST", event.submitter?.getAttribute("formaction") ?? form.action);
  request.responseType = "document";
  request.upload.onprogress = ({ loaded, total }) => Object.assign(bar, { max: total, value: loaded });
  request.onerror = async () => {
    try {
      await form.archive.files[0]?.arrayBuffer();
    } catch {
      // A browser refuses to read a file that has changed since it was chosen.
      form.archive.value = "";
      return show(false, "The file was changed or moved after you chose it. Choose it again.");
    }
    show(false, "The upload broke off. Send it again; it cannot count twice.");
  };
  request.onload = () => {
    if (request.status === 200) {
      show(false);
      return location.assign(request.responseURL);
    }
    show(false, request.response?.querySelector("[role=alert]")?.textContent || `The grader answered with status ${request.status}.`);
  };
  bar.removeAttribute("value");
  show(true);
  request.send(new FormData(form));
});
