// Renaming topics. A file cannot save itself, so the reader is given the lines for pagekin.toml.

const names = { ...DATA.names };

function namesAsToml() {
  const quoted = (text) => JSON.stringify(text.replace(/[\x00-\x1f\x7f]/g, " "));
  const lines = Object.entries(names).map(([url, name]) => `${quoted(url)} = ${quoted(name)}`);
  return ["[names]", ...lines].join("\n");
}

function renameForm(topic, title) {
  // A name goes with one of the topic's pages, which outlasts the topic's number.
  const page = topic.typical.map((row) => pages[row]).find((page) => page?.url);
  if (!page) return null;
  const input = el("input", { value: topic.label, "aria-label": "New name", size: 36, maxlength: 80 });
  const result = el("div.stack", { role: "status" });

  function onsubmit(event) {
    event.preventDefault();
    if (!input.value.trim()) return;
    for (const url in names) if (names[url] === topic.label) delete names[url];
    topic.label = names[page.url] = input.value.trim();
    fill(title, topic.label);
    const advice = el(
      "p",
      "The name shows here until you close the report. To keep it, put these lines at the end of ",
      [el("code", "pagekin.toml"), ", in place of any ", el("code", "[names]"), " there."],
    );
    fill(result, advice, el("pre", namesAsToml()));
  }

  const form = el("form.controls", { onsubmit }, input, el("button", "Rename"));
  return el("details.on-screen", el("summary", "Rename this topic"), el("div.stack", form, result));
}
