import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0001_initial"),
        ("tools", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="firedaction",
            name="runs_firedaction_known_status",
        ),
        migrations.AddField(
            model_name="approval",
            name="is_for_action",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="The call is the run's chained action. It is numbered after the run's steps.",
            ),
        ),
        migrations.AddField(
            model_name="firedaction",
            name="approval",
            field=models.ForeignKey(
                help_text="Of this try alone.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="runs.approval",
            ),
        ),
        migrations.AddField(
            model_name="firedaction",
            name="token_id",
            field=models.BigIntegerField(
                help_text="Of the token that asked, if one did.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="firedaction",
            name="status",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("running", "Running"),
                    ("waiting", "Waiting"),
                    ("succeeded", "Succeeded"),
                    ("failed", "Failed"),
                    ("interrupted", "Interrupted"),
                ],
                default="queued",
                max_length=16,
            ),
        ),
        migrations.AddConstraint(
            model_name="firedaction",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        ["queued", "running", "waiting", "succeeded", "failed", "interrupted"],
                    )
                ),
                name="runs_firedaction_known_status",
            ),
        ),
    ]
