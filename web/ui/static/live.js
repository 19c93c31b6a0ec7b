import { localise } from "./time.js";

const interval = 2000;
const region = document.querySelector("[data-live]");
const status = document.querySelector("[data-live-status]");
let shown = region?.innerHTML;

function report(tone, label) {
  if (!status || status.textContent === label) return;
  status.dataset.tone = tone;
  status.textContent = label;
}

// Rows must not move under someone who has opened, selected or tabbed to one.
function inUse() {
  const selection = getSelection();
  return region.querySelector("details[open], :focus-visible") || document.querySelector("dialog[open]") ||
    (!selection.isCollapsed && region.contains(selection.anchorNode));
}

async function refresh() {
  if (document.hidden) return;
  if (inUse()) return report("neutral", "Paused");
  const response = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
  if (response.redirected) return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-live]");
  if (!fresh) throw new Error(`the page answered ${response.status}`);
  if (fresh.innerHTML !== shown && !inUse()) {
    shown = fresh.innerHTML;
    localise(fresh);
    region.replaceChildren(...fresh.childNodes);
  }
  report("good", "Live");
}

async function poll() {
  await refresh().catch(() => report("warning", "Reconnecting"));
  setTimeout(poll, interval);
}

if (region) setTimeout(poll, interval);
