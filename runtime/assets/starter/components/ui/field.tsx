import { type ComponentProps, useId } from "react";

type Props = Omit<ComponentProps<"input">, "id"> & { label: string; hint?: string; error?: string };

export function Field({ label, hint, error, ...rest }: Props) {
  const id = useId();
  const notes = [hint && `${id}-hint`, error && `${id}-error`].filter(Boolean).join(" ");
  return (
    <div className="field">
      <label htmlFor={id}>
        {label}
        {rest.required && " (required)"}
      </label>
      <input {...rest} id={id} aria-invalid={error ? true : undefined} aria-describedby={notes || undefined} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
      {error && (
        <small id={`${id}-error`} role="alert">
          {error}
        </small>
      )}
    </div>
  );
}
