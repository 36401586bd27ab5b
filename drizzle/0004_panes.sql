CREATE TABLE "panes" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"conversation_id" text COLLATE "C" NOT NULL,
	"slot" text NOT NULL,
	"host" text NOT NULL,
	"initial_command" text,
	"pin" text,
	"capture" text,
	"hidden" boolean NOT NULL,
	"closed" boolean NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX "panes_by_slot" ON "panes" USING btree ("conversation_id","slot");