ALTER TABLE "conversations" ADD COLUMN "session_id" text;--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "delivered" boolean DEFAULT false NOT NULL;--> statement-breakpoint
CREATE INDEX "conversations_by_session" ON "conversations" USING btree ("session_id") WHERE session_id is not null;