// Puts the page together.

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  themeButton.textContent = isDark ? "Light" : "Dark";
  document.dispatchEvent(new Event("themechange"));
}

const themeButton = html("button.control", {
  onclick: () => setTheme(document.documentElement.dataset.theme !== "dark"),
});
const preference = matchMedia("(prefers-color-scheme: dark)");
preference.addEventListener("change", () => setTheme(preference.matches));
setTheme(preference.matches);

const sections = [
  ["Overview", overviewSection()],
  ["Watch", run.watch && watchSection()],
  ["Profiles", run.launches.shown.length > 0 && launchesSection()],
  ["Kernels", run.kernels.count > 0 && kernelsSection()],
  ["Ranks", run.ranks && ranksSection()],
  ["Timeline", run.timeline.groups.shown.length > 0 && timelineSection()],
].filter(([, section]) => section);

const { command, mode, started, warning } = run.about;
document.title = `${warning} ${command} · kernscope`;
document.body.append(
  html(
    "header",
    html("h1", "kernscope"),
    warning !== "" && html("span.badge", warning),
    html("code.soft.clip", { title: command }, `${mode} ${command}`),
    html(
      "nav",
      sections.map(([name, section]) => html("a", { href: `#${section.id}` }, name)),
    ),
    themeButton,
  ),
  html(
    "main",
    sections.map(([, section]) => section),
    tablesSection(),
    html("p.soft.small", `Recorded ${new Date(started).toLocaleString()}.`),
  ),
);

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && kernelView.input && event.target !== kernelView.input) {
    event.preventDefault();
    kernelView.input.focus();
  }
});
