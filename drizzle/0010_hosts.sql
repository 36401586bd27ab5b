CREATE TABLE "hosts" (
	"id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"is_local" boolean NOT NULL,
	"key_hash" text COLLATE "C",
	"token_hash" text COLLATE "C",
	"token_expires_at" timestamp with time zone,
	"link_id" text COLLATE "C",
	"heard_at" timestamp with time zone,
	"facts" text,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "hosts_key_hash_unique" UNIQUE("key_hash")
);
--> statement-breakpoint
ALTER TABLE "conversations" ADD COLUMN "host_id" text COLLATE "C";--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "clock_offset_ms" bigint;--> statement-breakpoint
ALTER TABLE "panes" ADD COLUMN "host_id" text COLLATE "C";--> statement-breakpoint
ALTER TABLE "gateways" DROP COLUMN "host";--> statement-breakpoint
ALTER TABLE "gateways" DROP COLUMN "pid";--> statement-breakpoint
UPDATE "conversations" SET "reading" = ("reading" - 'epoch') || jsonb_build_object('round', "reading" -> 'epoch')
WHERE "reading" ? 'epoch';
