import { clsx } from "clsx";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { LONG_TEXT_LENGTH, PlainText } from "../messages/plain-text.tsx";
import { ErrorBoundary } from "../ui/error-boundary.tsx";
import { splitBlocks } from "./blocks.ts";
import { CodeBlock } from "./code-block.tsx";

const PLUGINS = [remarkGfm];

function ExternalLink({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || href.startsWith("#")) return children;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

// react-markdown shows HTML as text and empties unsafe URLs. An image becomes a link, since fetching it would tell its
// host that the conversation was read, and anything that the agent put in the URL.
const COMPONENTS: Components = {
  a: ExternalLink,
  img: ({ src, alt }) => <ExternalLink href={src as string}>{`Image: ${alt || src}`}</ExternalLink>,
  table: ({ children }) => (
    <div className="overflow-x-auto">
      <table>{children}</table>
    </div>
  ),
  pre: ({ node }) => {
    const [code] = node?.children ?? [];
    if (code?.type !== "element") return null;
    const language = /language-(\S+)/.exec(String(code.properties.className))?.[1];
    const source = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
    return <CodeBlock source={source.replace(/\n$/, "")} language={language} />;
  },
};

const Block = memo(function Block({ source }: { source: string }): ReactNode {
  return (
    <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
      {source}
    </ReactMarkdown>
  );
});

interface MarkdownProps {
  text: string;
  streaming: boolean;
}

function Blocks({ text, streaming }: MarkdownProps): ReactNode {
  return (
    <div dir="auto" className={clsx("markdown prose", streaming && "streaming")}>
      {splitBlocks(text, streaming).map((source, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a block keeps its place as the text grows.
        <Block key={index} source={source} />
      ))}
    </div>
  );
}

/** Text that is too long to parse, or nested too deeply for the parser, is shown as it is. */
export function Markdown(props: MarkdownProps): ReactNode {
  const plain = <PlainText text={props.text} />;
  if (props.text.length > LONG_TEXT_LENGTH) return plain;
  return (
    <ErrorBoundary fallback={plain}>
      <Blocks {...props} />
    </ErrorBoundary>
  );
}
