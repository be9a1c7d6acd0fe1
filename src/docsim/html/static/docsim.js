// The server renders every view. This adds the loading states, sends files, and keeps each result in the tab's history.
"use strict";

const MOST_FILE_BYTES = 20 * 2 ** 20;
const MOST_KEPT_BYTES = 5 * 2 ** 20; // Of a file in the history, which browsers limit.
const status = document.getElementById("status");
let statusTimer;

function showLoading(message) {
  clearTimeout(statusTimer);
  status.textContent = "";
  if (message) statusTimer = setTimeout(() => (status.textContent = message), 150);
}

addEventListener("pageshow", () => showLoading(""));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) showLoading("Loading…");
});
document.addEventListener("submit", (event) => event.defaultPrevented || showLoading("Loading…"));

function notice(kind, message) {
  const card = Object.assign(document.createElement("p"), { className: `card ${kind}`, textContent: message });
  card.setAttribute("role", kind === "problem" ? "alert" : "status");
  return card.outerHTML;
}

function asBase64(bytes) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result.split(",")[1] ?? "").replaceAll("+", "-").replaceAll("/", "_"));
    reader.onerror = reject;
    reader.readAsDataURL(new Blob([bytes]));
  });
}

function setFiles(chooser, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  chooser.files = transfer.files;
}

// An entry of the history is a result together with the values of the form that gave it, so the two never disagree.
function enhance(form, result) {
  const controls = [...form.querySelectorAll("textarea, input, select")];
  const choosers = controls.filter((control) => control.type === "file");
  const documents = choosers.filter((chooser) => chooser.dataset.box);
  const boxOf = (chooser) => form.elements[chooser.dataset.box];
  const largeFiles = new Map(); // By an entry's key, until the page is left.
  let shown, request;

  // A file is kept as its bytes: Chromium forgets a whole entry that holds a File.
  function valueOf(control) {
    if (!control.files) return control.type === "checkbox" ? control.checked : control.value;
    const read = async (file) => ({ name: file.name, bytes: await file.arrayBuffer().catch(() => null) });
    return Promise.all([...control.files].map(read));
  }

  function entryOf(values, html) {
    const key = Math.random();
    const isLarge = (value) => Array.isArray(value) && value.some(({ bytes }) => !(bytes?.byteLength <= MOST_KEPT_BYTES));
    if (values.some(isLarge)) largeFiles.set(key, values);
    return { key, html, values: values.map((value) => (isLarge(value) ? [] : value)) };
  }

  function fill({ key, values }) {
    (largeFiles.get(key) ?? values).forEach((value, place) => {
      const control = controls[place];
      if (control.files) setFiles(control, value.filter((one) => one.bytes).map((one) => new File([one.bytes], one.name)));
      else control[control.type === "checkbox" ? "checked" : "value"] = value;
    });
    showExclusions();
  }

  function showExclusions() {
    const isInUse = (control) => (control.type === "checkbox" ? control.checked : !control.options && control.value);
    for (const control of controls.filter(isInUse)) control.closest("details")?.setAttribute("open", "");
  }

  function restore(entry) {
    request?.abort();
    shown = entry;
    result.innerHTML = entry.html;
    fill(entry);
  }

  function show(html) {
    result.innerHTML = html;
    result.focus();
    result.scrollIntoView();
  }

  function remember(method, address) {
    try {
      history[method](shown, "", address);
    } catch {
      const html = notice("note", "This result was too large for the browser to keep. Send the form again.");
      history[method]({ key: shown.key, values: shown.values, html }, "", address);
    }
  }

  async function answerTo(body, values, signal) {
    for (const chooser of choosers) {
      for (const { name, bytes } of values[controls.indexOf(chooser)]) {
        if (!bytes) return notice("problem", `${name} has changed or cannot be read. Choose it again.`);
        body.append(chooser.dataset.field, await asBase64(bytes));
        body.append(`${chooser.dataset.field}_name`, name);
      }
    }
    try {
      const answer = await fetch(form.action, { method: "POST", body, signal });
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      return (page.getElementById("result") ?? page.querySelector("main")).innerHTML;
    } catch {
      return notice("problem", "The server did not answer. Check that it is running, and try again.");
    }
  }

  async function send() {
    request?.abort();
    const { signal } = (request = new AbortController());
    const files = choosers.flatMap((chooser) => [...chooser.files]);
    if (files.reduce((sum, file) => sum + file.size, 0) > MOST_FILE_BYTES) {
      const names = files.length > 3 ? `The sum of these ${files.length} files` : files.map((file) => file.name).join(" with ");
      return show(notice("problem", `${names} is over 20 MB. For more, use the docsim command.`));
    }
    showExclusions();
    show(notice("loading", form.dataset.loading));
    const body = new URLSearchParams(new FormData(form));
    const values = await Promise.all(controls.map(valueOf));
    const html = await answerTo(body, values, signal);
    if (signal.aborted) return; // Something else was asked for since.
    shown = entryOf(values, html);
    for (const chooser of choosers) if (values[controls.indexOf(chooser)].some((one) => !one.bytes)) chooser.value = "";
    remember("pushState", location.pathname);
    show(html);
  }

  function withdraw() {
    request?.abort();
    result.replaceChildren();
  }

  function choose(chosen) {
    for (const chooser of chosen) boxOf(chooser).value = "";
    if (documents.every((chooser) => chooser.files.length || boxOf(chooser).value.trim())) send();
    else withdraw();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.submitter?.name === "exclude") {
      fill(shown); // The button is about the result that it stands in.
      form.querySelector("#exclude").value = `${form.querySelector("#exclude").value}\n${event.submitter.value}`.trim();
    }
    send();
  });
  for (const chooser of choosers) chooser.closest("[hidden]").hidden = false;
  for (const chooser of documents) {
    chooser.addEventListener("change", () => choose([chooser]));
    boxOf(chooser).addEventListener("input", () => {
      if (chooser.files.length) withdraw();
      chooser.value = "";
    });
  }
  for (const button of form.querySelectorAll("[data-clears]")) {
    button.addEventListener("click", () => (choosers.find((one) => one.dataset.field === button.dataset.clears).value = ""));
  }

  const hasFile = (event) => event.dataTransfer.types.includes("Files");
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
    const files = [...event.dataTransfer.files];
    const nearest = event.target.closest("[data-drop], details")?.querySelector("[type=file]");
    const aimedAt = nearest ?? (documents.length ? null : choosers[0]);
    if (aimedAt?.multiple) {
      aimedAt.closest("details")?.setAttribute("open", "");
      return setFiles(aimedAt, [...aimedAt.files, ...files]);
    }
    if (files.length > documents.length) {
      withdraw();
      return show(notice("problem", `That is ${files.length} files, and this form takes ${documents.length}.`));
    }
    const free = documents.find((chooser) => !chooser.files.length && !boxOf(chooser).value);
    const chosen = files.length > 1 ? documents : [aimedAt ?? free ?? documents[0]];
    chosen.forEach((chooser, place) => setFiles(chooser, [files[place]]));
    choose(chosen);
  });

  addEventListener("popstate", ({ state }) => {
    if (!state) remember("replaceState"); // A link within the result made this entry.
    else if (state.key !== shown.key) restore(state);
  });
  if (history.state?.values?.length === controls.length) restore(history.state);
  else {
    shown = entryOf(controls.map((control) => (control.files ? [] : valueOf(control))), result.innerHTML);
    remember("replaceState");
  }
}

const asking = document.getElementById("ask");
if (asking) enhance(asking, document.getElementById("result"));
