import { type Attachment, attachmentPath, formatSize, isImageType } from "@rejoin/protocol";
import { useOnReconnect } from "@rejoin/react";
import { clsx } from "clsx";
import { FileText, ImageOff } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { readFile } from "./file-store.ts";

interface TileProps {
  attachment: Attachment;
  /** Null where the server cannot have it. */
  conversationId: string | null;
  /** An image's size. It is fixed, so that nothing moves once the image has come. */
  className: string;
}

/** An image, or a file's name and size. */
export function AttachmentTile(props: TileProps): ReactNode {
  const { name, mediaType, size } = props.attachment;
  if (isImageType(mediaType)) return <Picture {...props} />;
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
function Picture({ attachment: { id, name, mediaType }, conversationId, className }: TileProps): ReactNode {
  const [source, setSource] = useState<string>();
  const [hasFailed, setFailed] = useState(false);
  useOnReconnect(() => setFailed(false));
  useEffect(() => {
    const finding = readFile({ id, mediaType })
      .catch(() => undefined)
      .then((file) => (file ? URL.createObjectURL(file) : attachmentPath(conversationId ?? "", id)));
    void finding.then(setSource);
    return () => void finding.then(URL.revokeObjectURL);
  }, [id, mediaType, conversationId]);
  return (
    <span title={name} className={clsx("flex overflow-hidden rounded-xl border bg-panel", className)}>
      {hasFailed ? (
        <ImageOff role="img" aria-label={`${name} could not be loaded`} className="m-auto size-5 text-muted" />
      ) : (
        // biome-ignore lint/performance/noImgElement: a static export has no image optimiser.
        source && <img src={source} alt={name} onError={() => setFailed(true)} className="size-full object-cover" />
      )}
    </span>
  );
}
