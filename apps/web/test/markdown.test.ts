import { expect, test } from "vitest";
import { parseBlocks } from "../src/markdown/blocks.ts";

const MARKS = new Set(["em", "strong", "del"]);
const draw = ({ type, tokens, text }) => {
  const inside = tokens ? tokens.map(draw).join("") : text;
  return MARKS.has(type) ? `<${type}>${inside}</${type}>` : inside;
};
const shown = (text) => parseBlocks(text).blocks.map(draw).join("");

test.each([
  "3~5 days, 7~14 days",
  "3~5天，7~14天",
  "３~５日、７~１４日",
  "~/notes and ~/notes~",
  "2*3*4",
  "2*3 and 4*5",
  "1.5*2*0.5",
  "width*height*depth",
  "(a+b)*c*(d+e)",
  "2**3**4",
  "x**2 + y**2",
  "2**n + 3**m",
  "3米*4米*5米",
  "2*π*r",
  "длина*ширина*высота",
  "a**b + c**d",
  "COUNT(*) and COUNT(*)",
  "*.ts,*.js",
  "__init__.py",
  "src/*/test/*.ts",
  "src/**/test/**/a.ts",
])("%s is shown as written", (text) => {
  expect(shown(text)).toBe(text);
});

test.each([
  ["*a* **b** ***c*** _d_ ~~e~~", "<em>a</em> <strong>b</strong> <em><strong>c</strong></em> <em>d</em> <del>e</del>"],
  ["*3* of **4**, not ~~5~~", "<em>3</em> of <strong>4</strong>, not <del>5</del>"],
  ["**H**yper**T**ext", "<strong>H</strong>yper<strong>T</strong>ext"],
  ["*re*do the **2**nd", "<em>re</em>do the <strong>2</strong>nd"],
  ["**yes**/**no**", "<strong>yes</strong>/<strong>no</strong>"],
  ["**2*3*4** and *5*6 is 30*", "<strong>2*3*4</strong> and <em>5*6 is 30</em>"],
  ["~~3~5 days~~ 7~14 days", "<del>3~5 days</del> 7~14 days"],
  ["这是*重点*和**要点**及~~删除~~内容", "这是<em>重点</em>和<strong>要点</strong>及<del>删除</del>内容"],
  ["第**3**章と第*4*章", "第<strong>3</strong>章と第<em>4</em>章"],
  ["Python**3**を使う", "Python<strong>3</strong>を使う"],
  ["**注意：**这样~~不行。~~可以", "<strong>注意：</strong>这样<del>不行。</del>可以"],
  ["これは**「重要」**です", "これは<strong>「重要」</strong>です"],
  ["好。**“对”**，**(a)**。", "好。<strong>“对”</strong>，<strong>(a)</strong>。"],
])("%s keeps its emphasis", (text, expected) => {
  expect(shown(text)).toBe(expected);
});
