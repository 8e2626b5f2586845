import type { ComponentProps } from "react";

type Props = ComponentProps<"button"> & { tone?: "primary" | "quiet" | "danger"; busy?: boolean };

/** While busy it keeps its label and the focus, and neither clicks nor submits. */
export function Button({ tone = "primary", busy = false, type = "button", onClick, ...rest }: Props) {
  return (
    <button
      {...rest}
      className={`button ${rest.className ?? ""}`.trim()}
      data-tone={tone}
      type={busy ? "button" : type}
      aria-busy={busy || undefined}
      aria-disabled={busy || undefined}
      onClick={busy ? undefined : onClick}
    />
  );
}
