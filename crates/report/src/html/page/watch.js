// The launches that changed watched memory.

function watchSection() {
  const { headline, header, strays, changes } = run.watch;
  return html(
    "section",
    { id: "watch", "aria-label": "Memory watch" },
    card(
      "Memory watch",
      html(strays > 0 ? "p.note" : "p", headline),
      changes.count > 0 && table(header, changes.shown),
      omitted(changes, "changes"),
    ),
  );
}
