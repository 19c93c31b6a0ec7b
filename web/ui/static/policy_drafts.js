import { element } from "./forms.js";

// Unsaved policy drafts are kept in this browser, for each person and server, until they are saved or discarded.
const shelf = document.querySelector("[data-drafts]");
const form = document.querySelector("[data-draft]")?.form;
const prefix = `toolgate-draft ${shelf?.dataset.drafts} `;
const lifetime = 30 * 24 * 3600 * 1000;

function keep() {
  const { draft, name } = form.elements;
  draft.value ||= crypto.getRandomValues(new Uint32Array(2)).join("");
  const fields = [...new FormData(form)].filter(([field]) => !form.elements[field]?.matches?.("[data-secret]"));
  const kept = { path: form.getAttribute("action"), name: name.value, at: Date.now(), fields };
  try {
    localStorage.setItem(prefix + draft.value, JSON.stringify(kept));
  } catch {
    shelf.replaceChildren(element("p", { className: "muted" }, "This browser has no room to keep your draft. Save it before you leave."));
  }
}

function offer(key, { path, name, at, fields }) {
  const when = new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const discard = element("button", { className: "button small", type: "button" }, "Discard draft");
  const restore = element("form", { className: "alert row", method: "post", action: path },
    element("span", {}, `You have an unsaved draft of ${name || "a new policy"}, from ${when}.`),
    ...[...fields, ["intent", "restore"]].map(([name, value]) => element("input", { type: "hidden", name, value })),
    element("button", { className: "button small" }, "Restore draft"), discard);
  restore.dataset.tone = "info";
  discard.addEventListener("click", () => {
    localStorage.removeItem(key);
    restore.remove();
  });
  shelf.append(restore);
}

if (shelf) {
  const saved = location.hash.match(/^#saved-(.+)/);
  if (saved) {
    localStorage.removeItem(prefix + saved[1]);
    history.replaceState(null, "", location.pathname);
  }
  const current = prefix + form?.elements.draft.value;
  if (form && "unsaved" in shelf.dataset) keep();
  else localStorage.removeItem(current);
  form?.addEventListener("input", keep);
  form?.addEventListener("change", keep);

  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(prefix) && key !== prefix + form?.elements.draft.value)) {
    const kept = JSON.parse(localStorage.getItem(key));
    if (Date.now() - kept.at > lifetime) localStorage.removeItem(key);
    else if (!form || kept.path === form.getAttribute("action")) offer(key, kept);
  }
}
