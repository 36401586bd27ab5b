import { type Attachment, formatSize, isImageType } from "@rejoin/protocol";
import { clsx } from "clsx";
import { FileText } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { readFile } from "./file-store.ts";
import { HeldImage, Thumbnail } from "./picture.tsx";

/** The size of the largest tile. */
const SIZE = { width: 224, height: 160, fit: "cover" } as const;

interface TileProps {
  attachment: Attachment;
  /** Null in a new chat, where the server cannot have the attachment yet. */
  conversationId: string | null;
  /** An image's size. It is fixed, so that nothing moves once the image has come. */
  className: string;
}

/** An image, or a file's name and size. */
export function AttachmentTile(props: TileProps): ReactNode {
  const { name, mediaType, size } = props.attachment;
  if (isImageType(mediaType)) return <ImageTile {...props} />;
  return (
    <span title={name} className="flex h-14 max-w-56 items-center gap-2 rounded-xl border bg-panel px-3 text-start">
      <FileText className="size-5 shrink-0 text-muted" />
      <span className="min-w-0">
        <bdi className="block truncate text-ink text-sm">{name}</bdi>
        <span className="block text-muted text-xs">{formatSize(size)}</span>
      </span>
    </span>
  );
}

/** From this device if it is still here, which needs no network. */
function ImageTile({ attachment: { id, name, mediaType }, conversationId, className }: TileProps): ReactNode {
  const [file, setFile] = useState<Blob | null>();
  useEffect(() => {
    readFile({ id, mediaType }).then(
      (found) => setFile(found ?? null),
      () => setFile(null),
    );
  }, [id, mediaType]);
  const image = { alt: name, className: "size-full object-cover" };
  return (
    <span title={name} className={clsx("flex overflow-hidden rounded-xl border bg-panel", className)}>
      {file && <HeldImage content={file} {...image} />}
      {file === null && (
        <Thumbnail wanted={{ conversationId: conversationId ?? "", of: "attachment", id, ...SIZE }} {...image} />
      )}
    </span>
  );
}
