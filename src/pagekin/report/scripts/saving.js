// The view of the reader's edits, and the pagekin.toml that makes them last.
// The report is passed round and settings can name private places, so it holds none. The reader gives it
// their present file, and the edits are added to that.

/** Each dismissed id, with words for it and the number of rows that it hides. */
function dismissals() {
  const rows = [...findings, ...missingLinks].filter(dismissalOf);
  return [...groupBy(rows, dismissalOf)].map(([id, some]) => ({
    id,
    about: some[0].target ? linkInWords(some[0]) : (causeInWords(some) ?? findingInWords(some[0])),
  }));
}

function withEdits(text) {
  const renamed = renamedTopics();
  // A name's page may be one that this report does not hold. The name itself then tells its topic.
  const isFor = (topic, page, name) => (page ? page.topic === topic : name === topic.givenLabel);
  return editedToml(text, {
    dismissals: dismissals(),
    names: newNames(),
    isReplaced: (url, name) => renamed.some((topic) => isFor(topic, findPage(url), name)),
  });
}

const inCode = (names) => listed(names.map((name) => el("code", name)));

/** The file to download, made from the `present` one, and what to do with it. */
function settingsFile(present) {
  const { text, settings } = withEdits(present);
  const lacking = DATA.settings.filter((name) => !settings.includes(name));
  const onclick = () => download("pagekin.toml", [text], "application/toml");
  const command = ["pagekin analyze", hasLog && "LOG", summary.supplied_pages && "--pages SITE", "--out OUT"];
  return [
    lacking.length > 0 &&
      el(
        "p.warning",
        "This lacks what the run had for ",
        inCode(lacking),
        ". ",
        "That is right for command-line options. If a pagekin.toml has it, choose that file, so as not to lose it.",
      ),
    el("pre", text),
    el("button.main", { onclick }, "Download pagekin.toml"),
    el(
      "p",
      "Put it in the folder where you run pagekin, in place of any there. ",
      "Then run the command that made this report again, with the same options:",
    ),
    el("pre", command.filter(Boolean).join(" ")),
    note("To keep the file elsewhere, add ", el("code", "--config FILE"), "."),
  ];
}

function settingsCard() {
  const hadSettings = DATA.settings.length > 0;
  const result = el("div.stack", { role: "status" }, !hadSettings && settingsFile(""));

  async function onchange(event) {
    const [file] = event.target.files;
    if (!file) return;
    try {
      fill(result, settingsFile(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer())));
    } catch (error) {
      const reason = error instanceof SyntaxError ? error.message : "it is not UTF-8 text";
      fill(result, el("p.warning", `Cannot add to ${file.name}: ${reason}.`));
    }
  }

  const had = hadSettings
    ? ["settings for ", inCode(DATA.settings), ". The report holds none, as they can name private places"]
    : "no settings";
  return card(
    "Keep them for the next run",
    null,
    el(
      "p",
      "This run had ",
      had,
      ". ",
      "If you have a pagekin.toml, choose it, and the edits are added to it. It does not leave this browser.",
    ),
    el(
      "div.controls",
      el("label", "Your present pagekin.toml ", el("input", { type: "file", accept: ".toml", onchange })),
      hadSettings && el("button", { onclick: () => fill(result, settingsFile("")) }, "I have none"),
    ),
    result,
  );
}

function editsView() {
  if (!editsInWords())
    return [
      heading("Your edits", "None is waiting. Dismiss a fix or a missing link, or rename a topic."),
      dismissedNote(),
    ];
  const withUndo = (words, button) => el("div.row", el("div", words), button);
  const name = (topic) =>
    withUndo(
      [topicLink(topic), note("It was “", el("bdi", topic.givenLabel), "”.")],
      el("button.small", { onclick: () => rename(topic, ""), "aria-label": `Undo: ${topic.label}` }, "Undo"),
    );
  const dismissal = ({ id, about }) => withUndo(el("bdi", about), dismissButton(id, about));
  const lasting = areEditsKept
    ? "in this browser only"
    : "until you close this page, as the browser will not store them";
  return [
    heading("Your edits", `${editsInWords()}, ${lasting}.`),
    el(
      "div.columns.top",
      settingsCard(),
      el(
        "div.stack",
        listCard("Dismissed", null, dismissals(), (some) => plainList(some.map(dismissal))),
        listCard("Renamed", null, renamedTopics(), (some) => plainList(some.map(name))),
      ),
    ),
  ];
}
