// What each rank did, and which one holds up each kernel.

function ranksSection() {
  const { clocks, workers, stragglers, headers } = run.ranks;
  const titled = (header) => header.map((it) => it[0].toUpperCase() + it.slice(1));
  return html(
    "section",
    { id: "ranks", "aria-label": "Ranks" },
    html("h2", "Ranks"),
    html("p.soft", clocks),
    html(
      "div.cards",
      stragglers.count > 0 &&
        card(
          "Stragglers",
          table(titled(headers[1]), stragglers.shown),
          omitted(stragglers, "kernels"),
        ),
      card("Processes", table(titled(headers[0]), workers.shown), omitted(workers, "processes")),
    ),
  );
}
