import { formatSize, MAX_ATTACHMENT_BYTES } from "@rejoin/protocol";
import { Camera, Paperclip } from "lucide-react";
import { type ReactNode, useId, useRef } from "react";
import { useMedia } from "../lib/use-media.ts";
import { IconButton } from "../ui/button.tsx";
import { Menu, MenuItem } from "../ui/menu.tsx";

const LIMIT = `Up to ${formatSize(MAX_ATTACHMENT_BYTES)} each`;

/** Opens the file picker. A touch screen is offered its camera too, which not every picker has. */
export function AttachButton({ onPick }: { onPick(files: File[]): void }): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  const menuId = useId();
  const isTouch = useMedia("(pointer: coarse)");
  const pick = (isCamera: boolean): void => {
    if (!picker.current) return;
    picker.current.accept = isCamera ? "image/*" : "";
    if (isCamera) picker.current.setAttribute("capture", "environment");
    else picker.current.removeAttribute("capture");
    picker.current.click();
  };
  return (
    <>
      <IconButton
        icon={Paperclip}
        label="Attach"
        title={`Attach images or files. ${LIMIT}.`}
        {...(isTouch ? { popoverTarget: menuId } : { onClick: () => pick(false) })}
      />
      {isTouch && (
        // Narrow enough to open above its button on the smallest phone.
        <Menu id={menuId} style={{ width: "11rem" }}>
          <MenuItem icon={Camera} popoverTarget={menuId} onClick={() => pick(true)}>
            Take a photo
          </MenuItem>
          <MenuItem icon={Paperclip} popoverTarget={menuId} onClick={() => pick(false)}>
            Choose files
          </MenuItem>
          <p className="px-2.5 py-1.5 text-muted text-xs">{LIMIT}</p>
        </Menu>
      )}
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onPick([...(target.files ?? [])]);
          // Otherwise picking the same file again would fire no `change`.
          target.value = "";
        }}
      />
    </>
  );
}
