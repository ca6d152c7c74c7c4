history.replaceState(null, "", "/");

document.querySelector("button").onclick = async () => {
  const answer = await fetch("/new-link", { method: "POST" }).catch(() => null);
  document.querySelector("[role=status]").textContent = answer?.ok
    ? "The link is in the terminal."
    : "The workbench has stopped. Run it again, and open its link.";
};
