CREATE TABLE "message_aliases" (
	"conversation_id" text COLLATE "C" NOT NULL,
	"alias" text COLLATE "C" NOT NULL,
	"message_id" text COLLATE "C" NOT NULL,
	CONSTRAINT "message_aliases_conversation_id_alias_pk" PRIMARY KEY("conversation_id","alias")
);
--> statement-breakpoint
CREATE TABLE "reader_checkpoints" (
	"conversation_id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"basis" text NOT NULL,
	"bytes" bigint NOT NULL,
	"ops" bigint NOT NULL,
	"memory" "bytea" NOT NULL
);
--> statement-breakpoint
ALTER TABLE "sightings" ADD COLUMN "partial" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "transcripts" ADD COLUMN "loss_told" text;--> statement-breakpoint
-- What had gone before this is no news.
UPDATE "transcripts" SET "loss_told" = 'seen' WHERE "id" IN (SELECT "id" FROM "conversations" WHERE "disk" <> 'present');
