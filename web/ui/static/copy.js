document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = button.parentElement.querySelector("pre");
  let outcome = "Copied";
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    // Over plain HTTP there is no clipboard, so the text is left ready for the keyboard.
    getSelection().selectAllChildren(source);
    outcome = "Selected";
  }
  const label = button.querySelector("span");
  label.textContent = document.getElementById("announcer").textContent = outcome;
  setTimeout(() => (label.textContent = "Copy"), 1500);
});
