// The memory chart. Every link is level, and a unit is as tall as the rows of its links.

function memoryCard(links, durationNs) {
  const ordered = (values) => [...new Set(values)].sort((a, b) => a - b);
  const rows = ordered(links.map((it) => it.row));
  const columns = ordered(links.flatMap((it) => it.ends.map((end) => end.column)));
  const [width, rowHeight, box] = [
    580,
    rows.length > 3 ? 62 : 84,
    columns.length > 4 ? 54 : columns.length > 3 ? 70 : 96,
  ];
  const left = (unit) =>
    1 + (columns.indexOf(unit.column) * (width - 2 - box)) / (columns.length - 1);
  const middle = (row) => (rows.indexOf(row) + 0.5) * rowHeight;
  const most = greatest(links.flatMap((it) => [...it.bytes, it.both_ways]));

  const units = new Map();
  for (const { ends, row } of links) {
    for (const end of ends) {
      const key = `${end.column} ${end.name}`;
      units.set(key, { ...end, rows: [...(units.get(key)?.rows ?? []), row] });
    }
  }
  const unit = (it) => {
    const [top, bottom] = [
      middle(least(it.rows)) - rowHeight / 2 + 4,
      middle(greatest(it.rows)) + rowHeight / 2 - 4,
    ];
    const label = (text, offset, more) =>
      svg(
        "text",
        { x: left(it) + box / 2, y: (top + bottom) / 2 + offset, "text-anchor": "middle", ...more },
        text,
      );
    const fitting = Math.floor(box / 7.5);
    return svg(
      "g",
      {},
      svg("title", {}, it.name),
      svg("rect", {
        x: left(it),
        y: top,
        width: box,
        height: bottom - top,
        rx: 7,
        fill: "var(--well)",
        stroke: "var(--line)",
      }),
      label(
        it.name.length > fitting ? `${it.name.slice(0, fitting - 1)}…` : it.name,
        it.hit_pct == null ? 4 : -3,
        { "font-weight": 600 },
      ),
      it.hit_pct != null && label(`${it.hit_pct.toFixed(0)}% hit`, 13, { class: "soft" }),
    );
  };
  const link = ({ row, ends, bytes: [there, back], both_ways }) => {
    const [from, to, y] = [left(ends[0]) + box + 3, left(ends[1]) - 3, middle(row)];
    const arrow = (count, heads, offset, textOffset, colour) => {
      if (count == null) return null;
      const [paint, at, thick] = [
        `var(--${count > 0 ? colour : "idle"})`,
        y + offset,
        1 + 4 * Math.sqrt(count / most || 0),
      ];
      const head = (tip, sign) =>
        svg("path", { d: `M${tip} ${at}l${-8 * sign} -5.5v11z`, fill: paint });
      return svg(
        "g",
        {},
        durationNs > 0 &&
          svg("title", {}, `${whole(count)} bytes, ${bytes((count / durationNs) * 1e9)}/s`),
        svg("line", {
          x1: from + (heads.includes(-1) ? 7 : 0),
          x2: to - (heads.includes(1) ? 7 : 0),
          y1: at,
          y2: at,
          stroke: paint,
          "stroke-width": thick,
        }),
        heads.map((sign) => head(sign > 0 ? to : from, sign)),
        svg(
          "text",
          {
            x: (from + to) / 2,
            y: at + textOffset,
            "text-anchor": "middle",
            class: count > 0 ? null : "soft",
          },
          bytes(count),
        ),
      );
    };
    const apart = there != null && back != null ? 6 : 0;
    return [
      arrow(there, [1], -apart, -8, "k0"),
      arrow(back, [-1], apart, 17, "k1"),
      arrow(both_ways, [1, -1], 0, -8, "k3"),
    ];
  };
  const key = (colour, text) => html("span", swatch(colour), text);
  return card(
    "Memory",
    chart(
      width,
      rows.length * rowHeight,
      "Bytes moved between memories",
      [...units.values()].map(unit),
      links.map(link),
    ),
    html(
      "div.keys",
      key("k0", "read"),
      key("k1", "written"),
      links.some((it) => it.both_ways != null) && key("k3", "all traffic of the cache"),
    ),
  );
}
