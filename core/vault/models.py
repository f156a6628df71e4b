import pgtrigger
from django.db import models
from pgcrypto.fields import TextPGPSymmetricKeyField

# The key is random, so stretching it would guard nothing, and would cost every turn some CPU.
PGP_OPTIONS = "s2k-mode=1"


class EnvelopeField(TextPGPSymmetricKeyField):
    encrypt_sql = f"pgp_sym_encrypt(%s, '{{}}', '{PGP_OPTIONS}')"


class SecretManager(models.Manager["Secret"]):
    def get_queryset(self) -> models.QuerySet["Secret"]:
        # Selecting the column decrypts it, and one that cannot be decrypted fails the query.
        return super().get_queryset().defer("envelope")


class Secret(models.Model):
    """A sealed value. Only `core.vault` reads or writes one."""

    purpose = models.TextField()
    # pgcrypto's key is part of the SQL text, so the field never holds more than an envelope.
    envelope: "models.TextField[str, str]" = EnvelopeField()
    created_at = models.DateTimeField(auto_now_add=True)

    objects = SecretManager()

    class Meta:
        base_manager_name = "objects"

    def __str__(self) -> str:
        return self.purpose


class RetiredKey(models.Model):
    """A master key that was rotated out. Both columns hold key ids, never keys."""

    id = models.CharField(primary_key=True, max_length=16)
    successor = models.CharField(max_length=16)
    retired_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.id


def secret_field() -> "models.OneToOneField[Secret | None, Secret | None]":
    return models.OneToOneField(
        Secret, on_delete=models.DO_NOTHING, null=True, blank=True, editable=False, related_name="+"
    )


def forget_secret(
    column: str, *, when_changed: list[str], name: str = "forget_secret"
) -> pgtrigger.Trigger:
    """Drops a row's secret when the row moves to another address, and one that is replaced."""
    moved = " OR ".join(f"NEW.{each} IS DISTINCT FROM OLD.{each}" for each in when_changed)
    return pgtrigger.Trigger(
        name=name,
        when=pgtrigger.Before,
        operation=pgtrigger.Update | pgtrigger.Delete,
        func=f"""
            IF TG_OP = 'UPDATE' AND NEW.{column} = OLD.{column} AND ({moved}) THEN
                NEW.{column} := NULL;
            END IF;
            IF NEW.{column} IS DISTINCT FROM OLD.{column} THEN
                DELETE FROM vault_secret WHERE id = OLD.{column};
            END IF;
            RETURN COALESCE(NEW, OLD);
        """,
    )
