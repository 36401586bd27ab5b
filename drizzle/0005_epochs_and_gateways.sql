CREATE TABLE "epoch" (
	"number" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateways" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"machine" text NOT NULL,
	"host" text NOT NULL,
	"pid" integer NOT NULL,
	"draining" boolean NOT NULL,
	"seen_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "conversations" ADD COLUMN "host" text;--> statement-breakpoint
ALTER TABLE "conversations" ADD COLUMN "version" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "conversations" ADD COLUMN "epochs" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "host" text;--> statement-breakpoint
INSERT INTO "epoch" VALUES (0);
