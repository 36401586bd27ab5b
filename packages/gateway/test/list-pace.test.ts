import { expect, test } from "vitest";
import { ListNews } from "../src/follows/list-pace.ts";

const row = (id, minute) => ({ id, messageCount: 1, updatedAt: `2030-01-01T00:0${minute}:00.000Z` });
const [a, b, c] = [row("a", 3), row("b", 2), row("c", 1)];

/** Its page holds two, and has shown each of the three. */
function busyList() {
  const news = new ListNews();
  news.note([], [b, c]);
  news.note([b, c], [a, b]);
  return news;
}

test("a row that is only written to can wait, even if that brings it back into the page", () => {
  expect(busyList().pressing([a, b], [row("c", 4), a])).toBeNull();
});

test("a row that is taken out of the list cannot wait, and nor can its return", () => {
  const news = busyList();
  expect(news.pressing([a, b], [b, c])).toEqual([b, c]);
  news.note([a, b], [b, c]);
  expect(news.pressing([b, c], [a, b])).toEqual([a, b]);
});
