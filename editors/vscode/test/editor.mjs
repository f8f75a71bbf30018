/** What a person does and sees in a VS Code window. Each wait fails the test when it times out. */
export class Editor {
  constructor(page) {
    this.page = page;
  }

  async open(name) {
    await this.page.locator(".explorer-folders-view").getByText(name, { exact: true }).dblclick();
    // Left where it clicked, the pointer would raise hovers of its own.
    await this.page.mouse.move(0, 0);
    await this.page.locator(`.monaco-editor[data-uri$="/${name}"] .view-line`).first().waitFor();
  }

  async run(command) {
    await this.withPopup(async (patience) => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(`>${command}`, patience);
      await this.page.locator(".quick-input-list .focused").getByText(command, { exact: true }).waitFor(patience);
    });
    // The list is drawn again as results arrive, which could lose a click.
    await this.page.keyboard.press("Enter");
  }

  /** Waits until `text` shows inside an element that `selector` matches, and returns all of that element's text. */
  async see(selector, text, options) {
    const element = this.page.locator(selector).filter({ hasText: text, visible: true }).first();
    return (await element.innerText(options)).replaceAll("\u00a0", " ");
  }

  async waitUntilGone(selector, text) {
    await this.page.locator(selector).filter({ hasText: text }).waitFor({ state: "detached" });
  }

  /** Waits until the status item's label matches. */
  async seeStatus(label) {
    await this.page.locator(".statusbar").getByLabel(label).first().waitFor();
  }

  /** Waits until the status bar counts exactly these problems. */
  async seeProblems(errors, warnings) {
    await this.see('[id="status.problems"]', new RegExp(`^\\s*${errors}\\s+${warnings}\\s*$`));
  }

  webview() {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  /** Replaces the selection. */
  async type(text) {
    await this.page.keyboard.insertText(text);
  }

  async waitForWarning() {
    await this.page.locator(".squiggly-warning").first().waitFor({ state: "attached" });
  }

  async waitForError() {
    await this.page.locator(".squiggly-error").first().waitFor({ state: "attached" });
  }

  async waitForNoProblems() {
    await this.page.locator(".squiggly-error, .squiggly-warning").first().waitFor({ state: "detached" });
  }

  /** Puts the cursor on the first occurrence of `word`. */
  async goTo(word) {
    const lines = await this.lines();
    const line = lines.findIndex((text) => text.includes(word));
    if (line < 0) throw new Error(`${word} is not on the screen`);
    const column = lines[line].indexOf(word) + 2;
    await this.page.keyboard.press("Control+g");
    await this.page.locator(".quick-input-box input").fill(`:${line + 1}:${column}`);
    await this.see(".quick-input-list", `line ${line + 1}`);
    await this.page.keyboard.press("Enter");
    await this.see(".statusbar", `Ln ${line + 1}, Col ${column}`);
  }

  /** Shows the hover at the cursor, and returns the server's explanation and the whole text with the diagnostic. */
  hover() {
    return this.withPopup(async (patience) => {
      await this.run("Show or Focus Hover");
      const explanation = await this.see(".monaco-hover .markdown-hover", "MPI_", patience);
      return { explanation, whole: await this.see(".monaco-hover", "MPI_", patience) };
    });
  }

  offerFix(title) {
    return this.withPopup(async (patience) => {
      await this.page.keyboard.press("Control+.");
      await this.see(".action-widget .monaco-list-row.focused", title, patience);
    });
  }

  async applyFix(title) {
    await this.offerFix(title);
    await this.page.keyboard.press("Enter");
  }

  /** Chooses a code action that is not the first. */
  async chooseAction(title) {
    await this.withPopup(async (patience) => {
      await this.page.keyboard.press("Control+.");
      await this.see(".action-widget .monaco-list-row", title, patience);
    });
    const focused = this.page.locator(".action-widget .monaco-list-row.focused");
    while (!(await focused.innerText()).includes(title)) await this.page.keyboard.press("ArrowDown");
    await this.page.keyboard.press("Enter");
  }

  /** VS Code drops a popup when one of its own background requests overtakes it, so ask again, as a person would. */
  async withPopup(ask) {
    for (let attempt = 1; ; attempt++) {
      await this.page.keyboard.press("Escape");
      try {
        return await ask({ timeout: 3000 * attempt });
      } catch (error) {
        if (attempt === 5) throw error;
      }
    }
  }

  /** The lines on the screen. The editor reuses elements, so only their positions give the order. */
  async lines() {
    const rows = await this.page
      .locator(".editor-instance .view-lines .view-line")
      .evaluateAll((elements) => elements.map((element) => ({ top: element.offsetTop, text: element.textContent })));
    return rows.sort((a, b) => a.top - b.top).map((row) => row.text.replaceAll("\u00a0", " "));
  }
}
