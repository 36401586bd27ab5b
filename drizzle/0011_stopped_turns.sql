DROP INDEX "turns_unfinished";--> statement-breakpoint
ALTER TABLE "turns" ADD COLUMN "agent_turn_id" text;--> statement-breakpoint
CREATE INDEX "turns_unfinished" ON "turns" USING btree ("conversation_id") WHERE (status in ('queued', 'running') or lease_holder is not null);