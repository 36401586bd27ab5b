CREATE TABLE "offers" (
	"conversation_id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"offer" text NOT NULL
);
--> statement-breakpoint
ALTER TABLE "conversations" ADD COLUMN "options" text;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "steers" text COLLATE "C";--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "unprompted" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "model" text;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "context" text;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "cost" text;