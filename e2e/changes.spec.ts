import { dialog, files, test } from "./changes.ts";
import { expect } from "./fixtures.ts";

test("a turn's changes open into diffs, and its files are restored and put back", async ({ chat, page, project }) => {
  project.write({ "a.ts": "const a = 1;\n" });
  await project.turn({ "a.ts": "const a = 2;\n" });
  project.write({ mine: "notes" });
  await chat.goto(`/c/${project.id}`);
  await chat.button("1 file changed +1 −1").click();
  await expect(files(page)).toContainText(["const a = 2;"]);
  await chat.button("Restore the files to before this turn").click();
  await expect(files(dialog(page, "Restore the files"))).toHaveText([/mine.*Changed since/, "a.tschanged back"]);
  await chat.button("Restore").click();
  await expect(page.getByText("Restored 2 files")).toBeVisible();
  expect(project.read("a.ts")).toBe("const a = 1;\n");

  await page.reload();
  await chat.button("Undo").click();
  await chat.button("Restore").click();
  await expect(page.getByText("Put back 2 files")).toBeVisible();
  expect([project.read("a.ts"), project.read("mine")]).toEqual(["const a = 2;\n", "notes"]);

  await chat.button("Redo").click();
  await expect(page.getByRole("dialog", { name: "Restore the files again?" })).toBeVisible();
  await chat.button("Restore").click();
  await expect(page.getByText("Restored 2 files")).toBeVisible();
});
