// The server renders every view. This adds the loading states, and sends a chosen or dropped file.
"use strict";

const MOST_FILE_BYTES = 20 * 2 ** 20;
const status = document.getElementById("status");
let statusTimer;

function showLoading(message) {
  clearTimeout(statusTimer);
  status.textContent = "";
  if (message) statusTimer = setTimeout(() => (status.textContent = message), 150);
}

function showResult(...nodes) {
  const result = document.getElementById("result");
  result.replaceChildren(...nodes);
  result.focus();
  result.scrollIntoView();
}

function notice(kind, message) {
  const card = Object.assign(document.createElement("p"), { className: `card ${kind}`, textContent: message });
  card.setAttribute("role", kind === "problem" ? "alert" : "status");
  return card;
}

function asBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result.split(",")[1] ?? "").replaceAll("+", "-").replaceAll("/", "_"));
    reader.onerror = reject;
    reader.readAsDataURL(new Blob([file]));
  });
}

async function send(form) {
  const button = form.querySelector("button");
  const file = form.querySelector("[type=file]")?.files[0];
  const body = new URLSearchParams(new FormData(form));
  if (file?.size > MOST_FILE_BYTES) {
    return showResult(notice("problem", `${file.name} is over 20 MB. For a larger file, use docsim check.`));
  }
  button.disabled = true;
  showResult(notice("loading", form.dataset.loading));
  try {
    if (file) {
      body.delete("text");
      body.set("file_name", file.name);
      body.set("file", await asBase64(file));
    }
    const answer = await fetch(form.action, { method: "POST", body });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    showResult(...(page.getElementById("result") ?? page.querySelector("main")).childNodes);
  } catch {
    showResult(notice("problem", "The server did not answer. Check that it is running, and try again."));
  } finally {
    button.disabled = false;
  }
}

addEventListener("pageshow", () => showLoading(""));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) showLoading("Loading…");
});
document.addEventListener("submit", (event) => {
  if (!event.target.dataset.loading) return showLoading("Loading…");
  event.preventDefault();
  send(event.target);
});

const chooser = document.querySelector("[type=file]");
if (chooser) {
  const form = chooser.form;
  const hasFile = (event) => event.dataTransfer.types.includes("Files");
  chooser.closest("label").hidden = false;
  chooser.addEventListener("change", () => chooser.files.length && send(form));
  form.elements.text.addEventListener("input", () => (chooser.value = ""));
  document.addEventListener("dragleave", () => form.classList.remove("dropping"));
  document.addEventListener("dragover", (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    form.classList.add("dropping");
  });
  document.addEventListener("drop", (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    form.classList.remove("dropping");
    chooser.files = event.dataTransfer.files;
    send(form);
  });
}
