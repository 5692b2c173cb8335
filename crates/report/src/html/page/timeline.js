// The timeline's controls: zooming, panning and selecting, by pointer and by keyboard.

const NARROWEST_NS = 20;

function timelineSection() {
  const { span_ns, resolution_ns, left_out, groups } = run.timeline;
  const spanNs = Math.max(span_ns, NARROWEST_NS);
  const view = { rows: timelineRows(), from: 0, to: spanNs, scroll: 0, selected: null };
  const fullHeight = AXIS_HEIGHT + view.rows.length * ROW_HEIGHT;
  const height = Math.min(fullHeight, 560);
  const canvas = html("canvas", {
    tabindex: 0,
    role: "application",
    "aria-label": "Timeline",
    "aria-describedby": "timeline-keys",
    style: `height: ${height}px`,
  });
  const lanes = html(
    "div.lanes",
    { tabindex: -1 },
    html("div", { style: `height: ${fullHeight}px` }, canvas),
  );
  const status = html("div.status.clip", { role: "status" });
  const shown = html("span.soft", { id: "timeline-span" });

  let frame = null;
  const redraw = () => {
    shown.textContent = `${duration(view.to - view.from)} in view`;
    frame ??= requestAnimationFrame(() => {
      [frame, view.scroll] = [null, lanes.scrollTop];
      drawTimeline(canvas, view);
    });
  };
  const show = (from, length) => {
    view.from = Math.max(0, Math.min(from, spanNs - length));
    view.to = view.from + length;
    redraw();
  };
  const length = () => view.to - view.from;
  const selectedItem = () =>
    view.selected && view.rows[view.selected.row].items[view.selected.item];
  const focusNs = (item = selectedItem()) =>
    item?.start >= view.from && item.start <= view.to ? item.start : view.from + length() / 2;
  const zoom = (factor, aroundNs = focusNs()) => {
    const wanted = Math.max(NARROWEST_NS, Math.min(spanNs, length() * factor));
    show(aroundNs - ((aroundNs - view.from) * wanted) / length(), wanted);
  };
  const pan = (share) => show(view.from + share * length(), length());
  const fit = (item = selectedItem()) => {
    const wanted = item && Math.max(NARROWEST_NS, Math.min(spanNs, (item.end - item.start) * 1.5));
    if (item) show((item.start + item.end - wanted) / 2, wanted);
  };

  const select = (selected) => {
    view.selected = selected;
    status.replaceChildren(...(selected ? describeItem(selectedItem()) : []));
    redraw();
  };
  const nearest = (row, ns) => {
    const items = view.rows[row].items;
    const after = Math.min(firstEndingAfter(items, ns), items.length - 1);
    return {
      row,
      item: after > 0 && ns - items[after - 1].end < items[after].start - ns ? after - 1 : after,
    };
  };
  const move = (down, right) => {
    let { row, item } = view.selected ?? nearest(1, view.from);
    if (view.selected && down) {
      const next = row + down * (view.rows[row + down]?.title ? 2 : 1);
      if (view.rows[next]) ({ row, item } = nearest(next, focusNs()));
    } else if (view.selected) {
      item = Math.max(0, Math.min(item + right, view.rows[row].items.length - 1));
    }
    select({ row, item });
    const { start, end } = selectedItem();
    if (end < view.from || start > view.to) show(start - length() / 2, length());
    const top = row * ROW_HEIGHT;
    lanes.scrollTop = Math.min(
      top - ROW_HEIGHT,
      Math.max(lanes.scrollTop, top + ROW_HEIGHT + AXIS_HEIGHT - height),
    );
  };

  const keys = {
    w: () => zoom(0.5),
    s: () => zoom(2),
    a: () => pan(-0.2),
    d: () => pan(0.2),
    0: () => show(0, spanNs),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    enter: () => fit(),
    escape: () => select(null),
    arrowleft: () => move(0, -1),
    arrowright: () => move(0, 1),
    arrowup: () => move(-1, 0),
    arrowdown: () => move(1, 0),
  };
  const nsPerPixel = () => length() / (canvas.clientWidth - GUTTER);
  const timeAt = (event) => view.from + Math.max(0, event.offsetX - GUTTER) * nsPerPixel();
  const itemAt = (event) => {
    const [row, ns] = [
      Math.floor((event.offsetY - AXIS_HEIGHT + lanes.scrollTop) / ROW_HEIGHT),
      timeAt(event),
    ];
    const found = view.rows[row]?.items && event.offsetX >= GUTTER && nearest(row, ns);
    const item = found && view.rows[row].items[found.item];
    return item && Math.max(item.start - ns, ns - item.end) < 4 * nsPerPixel() ? found : null;
  };
  fill(
    canvas,
    {
      onkeydown(event) {
        const action =
          !event.ctrlKey && !event.metaKey && !event.altKey && keys[event.key.toLowerCase()];
        if (action) (event.preventDefault(), action());
      },
      onwheel(event) {
        const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
        if (!isSideways && !event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        if (isSideways) pan(event.deltaX / canvas.clientWidth);
        else zoom(Math.exp(Math.max(-0.5, Math.min(0.5, event.deltaY / 100))), timeAt(event));
      },
      onpointerdown: (event) => canvas.setPointerCapture(event.pointerId),
      onpointermove: (event) =>
        event.buttons
          ? pan(-event.movementX / (canvas.clientWidth - GUTTER))
          : select(itemAt(event)),
      ondblclick: (event) => (view.selected ? fit() : zoom(0.25, timeAt(event))),
    },
    [],
  );
  lanes.addEventListener("scroll", redraw);
  document.addEventListener("themechange", redraw);
  new ResizeObserver(redraw).observe(canvas);

  const button = (label, key) => html("button.control", { onclick: keys[key] }, label);
  const key = (text) => html("kbd", text);
  return html(
    "section",
    { id: "timeline" },
    html(
      "div.toolbar",
      html("h2", "Timeline"),
      shown,
      button("Zoom in", "w"),
      button("Zoom out", "s"),
      button("Whole run", "0"),
    ),
    card(
      null,
      lanes,
      status,
      html(
        "p.soft.small",
        { id: "timeline-keys" },
        "Drag to pan; ",
        key("Ctrl"),
        " with the wheel, or a double click, zooms. ",
        key("W"),
        " ",
        key("S"),
        " zoom, ",
        key("A"),
        " ",
        key("D"),
        " pan, arrows select, ",
        key("Enter"),
        " fits the selection, ",
        key("0"),
        " shows all.",
      ),
      resolution_ns > 0 &&
        html(
          "p.soft.small",
          `Work shorter than ${duration(resolution_ns)} is merged: a bar's height is how busy the track was. For every launch, use --format perfetto.`,
        ),
      left_out > 0 &&
        html(
          "p.soft.small",
          `There are too many tracks to show: ${counted(left_out, "event")} left out.`,
        ),
      omitted(groups, "processes and devices"),
    ),
  );
}

function describeItem(item) {
  const { kind, name, colour } = subjectOf(item);
  const at = html("span.soft", ` at ${whole(item.start)} ns`);
  if (item.count === 1)
    return [
      swatch(colour),
      html("b", name),
      kind === "mark" ? "" : ` for ${duration(item.busy)}`,
      at,
    ];
  const total = `${duration(item.busy)} in all within ${duration(item.end - item.start)}`;
  return [
    swatch(colour),
    html("b", `${whole(item.count)} ${kind === "idle" ? "gaps" : "events"}`),
    `, ${total}`,
    at,
    kind === "idle" ? "" : `. The longest: ${name}`,
  ];
}
