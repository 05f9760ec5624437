"""Makes up valid card numbers, IBANs and phone numbers, so that a fixture keeps its finding."""

from stdnum import iban, luhn

from replaygate.inspectors.secrets import Secret

_FIRST_PHONE = 2025550100  # The start of a range that is set aside for fiction.


def stand_in(found: Secret, number: int) -> str:
    """The `number`th made-up value of its kind. Any other kind is left as it is."""
    if found.kind == "card":
        digits = f"400000{number:09}"
        return digits + luhn.calc_check_digit(digits)
    if found.kind == "iban":
        account = f"TEST{number:014}"
        return f"GB{iban.calc_check_digits(f'GB00{account}')}{account}"
    if found.kind == "phone":
        # Bare digits stay so, as they may be a number in a call. The other form is found anywhere.
        digits = str(_FIRST_PHONE + number)
        return digits if found.value.isdigit() else f"{digits[:3]}-{digits[3:6]}-{digits[6:]}"
    return found.value
