import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";

export const metadata: Metadata = { title: "Components", robots: { index: false } };

function Sample({ name, children }: { name: string; children: ReactNode }) {
  return (
    <section className="sample" aria-label={name}>
      <h2>{name}</h2>
      <div>{children}</div>
    </section>
  );
}

export default function Components() {
  return (
    <main>
      <h1>Components</h1>
      <p>
        Each installed component in <code>ai-docs/components/registry.md</code> is shown here, in all its states.
      </p>
      <Sample name="Button">
        <Button>Save</Button>
        <Button tone="quiet">Cancel</Button>
        <Button tone="danger">Delete</Button>
        <Button busy>Saving</Button>
        <Button disabled>Disabled</Button>
      </Sample>
      <Sample name="Field">
        <Field label="Name" autoComplete="name" hint="As others will see it." required />
        <Field label="Email" type="email" defaultValue="ada@" error="Add the part after the @." />
        <Field label="Plan" defaultValue="Read only" readOnly />
        <Field label="Team" defaultValue="Disabled" disabled />
      </Sample>
    </main>
  );
}
