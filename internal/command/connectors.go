package command

import (
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/avro"
	"github.com/freshet-sql/freshet/connectors/blackhole"
	"github.com/freshet-sql/freshet/connectors/datagen"
	"github.com/freshet-sql/freshet/connectors/filesystem"
	"github.com/freshet-sql/freshet/connectors/jdbc"
	"github.com/freshet-sql/freshet/connectors/jdbc/mysql"
	"github.com/freshet-sql/freshet/connectors/jdbc/postgres"
	"github.com/freshet-sql/freshet/connectors/jdbc/sqlite"
	"github.com/freshet-sql/freshet/connectors/kafka"
	"github.com/freshet-sql/freshet/connectors/mysqlcdc"
	"github.com/freshet-sql/freshet/connectors/parquet"
	"github.com/freshet-sql/freshet/connectors/postgrescdc"
	"github.com/freshet-sql/freshet/connectors/printer"
)

// allConnectors returns every connector, with every format.
func allConnectors() []connectors.Connector {
	formats := append(avro.Formats(), parquet.Format())
	return []connectors.Connector{
		blackhole.Connector(),
		datagen.Connector(),
		filesystem.Connector(formats...),
		jdbc.Connector(mysql.Driver(), postgres.Driver(), sqlite.Driver()),
		kafka.Connector(formats...),
		kafka.UpsertConnector(formats...),
		mysqlcdc.Connector(),
		postgrescdc.Connector(),
		printer.Connector(),
	}
}
