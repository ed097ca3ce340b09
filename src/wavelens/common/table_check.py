"""Hold a table to its schema."""

import pandas as pd
import pandera.pandas as pa

from wavelens.errors import WavelensError


def checked(schema: pa.DataFrameSchema, table: pd.DataFrame) -> pd.DataFrame:
    try:
        return schema.validate(table)
    except (pa.errors.SchemaError, pa.errors.SchemaErrors) as error:
        raise WavelensError(
            f"The table of {schema.name} is not as it must be: {str(error)[:300]}. "
            "If it was changed by hand, run `dvc repro --force`."
        ) from error
