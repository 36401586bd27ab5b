CREATE TABLE "push_targets" (
	"credential_id" text COLLATE "C" PRIMARY KEY NOT NULL,
	"endpoint" text NOT NULL,
	"keys" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "read_marks" (
	"conversation_id" text COLLATE "C" NOT NULL,
	"user_id" text COLLATE "C" NOT NULL,
	"seq" bigint NOT NULL,
	CONSTRAINT "read_marks_conversation_id_user_id_pk" PRIMARY KEY("conversation_id","user_id")
);
--> statement-breakpoint
ALTER TABLE "push_targets" ADD CONSTRAINT "push_targets_credential_id_credentials_id_fk" FOREIGN KEY ("credential_id") REFERENCES "public"."credentials"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
-- Nobody knows how far these were read, and a list that is all unread would say nothing.
INSERT INTO "read_marks"
SELECT "id", "reader", "head"
FROM "conversations", unnest("owner_id"::text || array(SELECT jsonb_object_keys("members"))) AS "reader"
WHERE NOT "deleted" AND ("reading" IS NULL OR "agent" IS NOT NULL);
