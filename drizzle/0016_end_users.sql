ALTER TABLE "conversations" ADD COLUMN "end_user" text;--> statement-breakpoint
CREATE INDEX "conversations_by_end_user" ON "conversations" USING btree ("end_user") WHERE end_user is not null;