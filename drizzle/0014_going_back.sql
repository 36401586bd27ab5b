ALTER TABLE "conversations" ADD COLUMN "trashed_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "conversations" ADD COLUMN "forked_from" text;--> statement-breakpoint
ALTER TABLE "conversations" ADD COLUMN "family_id" text COLLATE "C";--> statement-breakpoint
ALTER TABLE "conversations" ADD COLUMN "origin" text;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "inherited" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "changes" text;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "change_details" text;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "usage_limit" text;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "not_before" timestamp with time zone;--> statement-breakpoint
CREATE INDEX "conversations_in_trash" ON "conversations" USING btree ("trashed_at") WHERE trashed_at is not null;--> statement-breakpoint
CREATE INDEX "conversations_by_family" ON "conversations" USING btree ("family_id") WHERE family_id is not null;