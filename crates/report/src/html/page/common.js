// The run, and what every view needs. Text reaches the page only as text nodes.

const run = JSON.parse(document.getElementById("data").textContent);
const KERNEL_COLOURS = 8;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity))
    if (child != null && child !== false) node.append(child);
  return node;
}

// `html("td.figure", {title}, child, ...)`. The attributes may be left out.
function html(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return fill(
    document.createElement(tag),
    { class: classes.join(" ") || null, ...attributes },
    rest,
  );
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function chart(width, height, label, ...children) {
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    children,
  );
}

function scaled(value, step, units) {
  if (value == null) return "–";
  let unit = 0;
  for (; value >= step && unit + 1 < units.length; unit++) value /= step;
  return `${Number.isInteger(value) && !unit ? value : value.toFixed(value < 10 ? 2 : value < 100 ? 1 : 0)} ${units[unit]}`.trim();
}

const duration = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
const bytes = (count) => scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
const rate = (perSecond, unit) =>
  scaled(
    perSecond,
    1000,
    ["", "k", "M", "G", "T", "P"].map((it) => it + unit),
  );
const whole = (count) => (count == null ? "–" : Math.round(count).toLocaleString("en"));
const percent = (share) => `${(share * 100).toFixed(1)}%`;
const counted = (count, one, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;
const sum = (values) => values.reduce((a, b) => a + b, 0);
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);

// A colour is the name of a CSS variable.
const kernelColour = (index) => (index != null && index < KERNEL_COLOURS ? `k${index}` : "kernel");
const swatch = (colour) => html("span.swatch", { style: `background: var(--${colour})` });
const card = (title, ...content) => html("div.card", title && html("h3", title), content);
const omitted = ({ shown, count }, what) =>
  count > shown.length &&
  html(
    "p.soft.small",
    `${whole(count - shown.length)} more ${what} are left out to keep this page small.`,
  );

// Each part is a share from 0 to 1, and a colour.
function meter(...parts) {
  return html(
    "span.meter",
    parts.map(([share, colour]) =>
      html("span", { style: `flex: none; width: ${share * 100}%; background: var(--${colour})` }),
    ),
  );
}

function table(header, rows) {
  return html(
    "div.scroll",
    html(
      "table",
      html(
        "thead",
        html(
          "tr",
          header.map((title) => html("th", title)),
        ),
      ),
      html(
        "tbody",
        rows.map((row) =>
          html(
            "tr",
            row.map((cell, at) => html("td", { title: at === 0 && cell }, cell)),
          ),
        ),
      ),
    ),
  );
}
